// Variants as people type them, on the command line and in the editor.
import type { Variant } from "../core/comparison/variants";
import { splitArguments } from "./launch-configuration";

/** `[NAME:] [python:EXE] [env:NAME=VALUE]... [ARG]...` */
export function parseVariant(text: string): Variant {
  const [, name, rest = ""] = /^\s*(?:([^-"'\s:][^"':]*):(?=\s|$))?(.*)$/s.exec(text) ?? [];
  const variant: Variant = name ? { name } : {};
  for (const word of splitArguments(rest)) {
    const [, variable, value] = /^env:([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (variable) variant.env = { ...variant.env, [variable]: value ?? null };
    else if (word.startsWith("python:")) variant.python = word.slice("python:".length);
    else variant.args = [...(variant.args ?? []), word];
  }
  return variant;
}

/** Variants with a bar between them. One in quotes is no separator. */
export function parseAxis(text: string): Variant[] {
  return [...`${text}|`.matchAll(/((?:"[^"]*"|'[^']*'|[^|])*)\|/g)].map((match) => parseVariant(match[1] ?? ""));
}
