import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/cli";
import { readEnvFile } from "./env-file";

const TEXT = String.raw`# a comment
A=abc#123
  B = "two\nlines"  
C='@{A}:@{HOME}:@{MISSING}'
D=\@{A} costs $5
EMPTY=
export É=skipped
export _E=é
not a variable`.replaceAll("@", "$");

it.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-16 with CRLF", Buffer.from(`\ufeff${TEXT.replaceAll("\n", "\r\n")}`, "utf16le")],
])("reads an envFile in %s as the Python extension does", (_, bytes) => {
  const path = join(scratch(), ".env");
  writeFileSync(path, bytes);
  expect(readEnvFile(path, { HOME: "/home/me", A: "inherited" })).toEqual({
    A: "abc#123",
    B: "two\nlines",
    C: "abc#123:/home/me:",
    D: `$\{A} costs $5`,
    EMPTY: "",
    _E: "é",
  });
});

it("names a missing envFile", () => {
  expect(() => readEnvFile(join(scratch(), ".env"))).toThrow(/\.env cannot be read: it does not exist/);
});
