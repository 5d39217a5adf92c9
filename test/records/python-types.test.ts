// The helper's record types are made from the reader's schemas. After a change to those, run this test with `-u`.
import { expect, it } from "vitest";
import { RunRecord } from "../../src/formats/run-file/records";
import { SampleRecord } from "../../src/formats/run-file/sample-record";

/** The parts of a valibot schema that say what it takes. */
interface Schema {
  type: string;
  entries: Record<string, Schema>;
  wrapped: Schema;
  item: Schema;
  items: Schema[];
  value: Schema;
  literal: string;
  options: (string | Schema)[];
}

/** The recorder adds these to every record. */
const ADDED = ["type", "p", "t"];
const NOT_THE_HELPERS = ["header", "loop"];

const capitalised = (name: string) => name.replace(/(?:^|-)(\w)/g, (_, letter) => letter.toUpperCase());
const mayBeLeftOut = ({ type }: Schema) => type === "optional" || type === "nullish";

class Module {
  readonly classes: string[] = [];
  private readonly names = new Map<Schema, string>();

  define(name: string, schema: Schema, except: string[] = []): string {
    const known = this.names.get(schema);
    if (known) return known;
    const fields = Object.entries(schema.entries)
      .filter(([key]) => !except.includes(key))
      .map(([key, field]) => {
        const type = this.typeOf(field, name.replace(/Record$/, "") + capitalised(key));
        return `    ${key}: ${mayBeLeftOut(field) ? `NotRequired[${type}]` : type}\n`;
      });
    this.classes.push(`class ${name}(TypedDict):\n${fields.join("") || "    pass\n"}`);
    this.names.set(schema, name);
    return name;
  }

  private typeOf(schema: Schema, name: string): string {
    const inner = (part: Schema) => this.typeOf(part, name);
    const tuple = () => {
      const lengths = schema.items.flatMap((item, at) => (mayBeLeftOut(item) ? [at] : []));
      const forms = [...lengths, schema.items.length].map((length) => schema.items.slice(0, length).map(inner));
      return forms.map((items) => `tuple[${items.join(", ")}]`).join(" | ");
    };
    const types: Record<string, () => string> = {
      string: () => "str",
      number: () => "float",
      boolean: () => "bool",
      // The only custom schema is that of the long lists of numbers.
      custom: () => "Sequence[float]",
      literal: () => `Literal[${JSON.stringify(schema.literal)}]`,
      picklist: () => `Literal[${schema.options.map((option) => JSON.stringify(option)).join(", ")}]`,
      optional: () => inner(schema.wrapped),
      nullish: () => `${inner(schema.wrapped)} | None`,
      nullable: () => `${inner(schema.wrapped)} | None`,
      array: () => `Sequence[${inner(schema.item)}]`,
      record: () => `Mapping[str, ${inner(schema.value)}]`,
      union: () => (schema.options as Schema[]).map(inner).join(" | "),
      object: () => this.define(name, schema),
      tuple,
      strict_tuple: tuple,
    };
    return types[schema.type]();
  }
}

function pythonModule(records: Schema[]): string {
  const module = new Module();
  const overloads = records
    .filter((record) => !NOT_THE_HELPERS.includes(record.entries.type.literal))
    .map((record) => {
      const kind = record.entries.type.literal;
      const name = module.define(`${capitalised(kind)}Record`, record, ADDED);
      return `    @overload\n    def __call__(self, kind: Literal["${kind}"], fields: ${name}) -> None: ...\n`;
    });
  const head = `"""The records of a run file, for the type checker alone. test/records writes this from the reader's schemas."""

from __future__ import annotations

from typing import Literal, Mapping, NotRequired, Protocol, Sequence, TypedDict, overload
`;
  return [head, ...module.classes, `class RecordSink(Protocol):\n${overloads.join("")}`].join("\n\n");
}

it("types the helper's records as the reader does", async () => {
  const records = [...RunRecord.options, SampleRecord] as unknown as Schema[];
  await expect(pythonModule(records)).toMatchFileSnapshot("../../src/helper/leakline/recording/records.py");
});
