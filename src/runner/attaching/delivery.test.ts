import { expect, test } from "vitest";
import { describeDenial } from "./delivery";

test.for([
  ["linux", 1, false, "ptrace_scope is 1, which leaves that to root"],
  ["linux", 3, true, "until the next boot"],
  ["linux", 1, true, "--cap-add=SYS_PTRACE"],
  ["linux", 0, false, "--cap-add=SYS_PTRACE"],
  ["darwin", 0, false, "sudo"],
] as const)("a denial on %s with ptrace_scope %i, root %s, names its cause", ([platform, scope, isRoot, words]) => {
  expect(describeDenial(platform, scope, isRoot)).toContain(words);
});
