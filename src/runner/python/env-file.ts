// An `envFile`, by the rules of VS Code's Python extension. They are not dotenv's: `A=abc#123` keeps its tail.
import { readFileSync } from "node:fs";
import { UserError } from "../../core/user-error";
import { reasonFor } from "../store/file-errors";
import { decodeText } from "../store/text";
import type { Environment } from "./environment";

const ASSIGNMENT = /^(?:export\s+)?([a-z_]\w*)\s*=\s*(.*)$/is;
const QUOTED = /^(["'])(.*)\1$/s;
const ESCAPE_OR_REFERENCE = /\\\$|\$\{([a-z_]\w*)\}/gi;

/** `${NAME}` is filled in from the lines above, else from `inherited`. Throws UserError. */
export function readEnvFile(path: string, inherited: NodeJS.ProcessEnv = process.env): Environment {
  const variables: Environment = {};
  const known = new Map(Object.entries(inherited));
  for (const line of readText(path).split("\n")) {
    const [, name, written = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
    if (!name) continue;
    const unquoted = QUOTED.exec(written)?.[2]?.replaceAll("\\n", "\n") ?? written;
    variables[name] = unquoted.replace(ESCAPE_OR_REFERENCE, (_, other) => (other ? (known.get(other) ?? "") : "$"));
    known.set(name, variables[name]);
  }
  return variables;
}

function readText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new UserError(
      `The envFile ${path} cannot be read: ${reasonFor(error)}. Create it, or remove "envFile" from the configuration.`,
    );
  }
}
