const OPERATOR = /^operator(?:\(\)|(?: new| delete)?\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)/;
const [OPENING, CLOSING] = ["<([{", ">)]}"];

/** A demangled name without its return type, template arguments and parameters. */
export function shortFunctionName(name: string): string {
  const text = name.replaceAll("(anonymous namespace)::", "");
  let [short, depth, group] = ["", 0, ""];
  for (let at = 0; at < text.length; at++) {
    const operator = text[at] === "o" && OPERATOR.exec(text.slice(at, at + 17))?.[0];
    const part = operator || (text.startsWith("->", at) ? "->" : (text[at] as string));
    at += part.length - 1;
    if (OPENING.includes(part)) depth++;
    if (depth === 0) short += part;
    else group += part;
    if (depth === 0 || !CLOSING.includes(part) || --depth > 0) continue;
    // Rust's `<Type as Trait>::method`, and a lambda or closure, are parts of the name.
    if (short === "" && group.startsWith("<")) short = group.slice(1).split(/ as |[<>]/)[0] as string;
    else if (group.startsWith("{")) short += group.startsWith("{lambda") ? "{lambda}" : group;
    group = "";
  }
  const unqualified = short.replace(/ (const|volatile|&&?)(?=$| |::)/g, "").replaceAll("::::", "::");
  return /(\S*operator\b.*|\S+)\s*$/.exec(unqualified)?.[1]?.replace(/::$| +$/, "") ?? name;
}
