// Names and paths come from the user's program, or from a stranger's run file. They must stay text.

export function plain(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

export function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence} ${text.replace(/\s+/g, " ")} ${fence}`;
}

/** A sentence from the analysis, which puts Python between backticks. */
export function prose(text: string): string {
  const parts = text.split("`");
  if (parts.length % 2 === 0) return plain(text);
  return parts.map((part, index) => (index % 2 === 1 ? code(part) : plain(part))).join("");
}

export function link(text: string, target: string): string {
  const safe = target.replace(
    /[()<>\s\\]/g,
    (character) => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
  return `[${plain(text)}](${safe})`;
}

export function commandLink(text: string, command: string, ...args: (string | number)[]): string {
  return link(text, `command:${command}?${encodeURIComponent(JSON.stringify(args))}`);
}
