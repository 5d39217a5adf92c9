import type { PANEL_ACTIONS } from "../../protocol/panel";
import { usePanel } from "../panel-context";

type Action = (typeof PANEL_ACTIONS)[number];

const ACTIONS: Record<Action, [label: string, tooltip: string]> = {
  rerun: ["Rerun", "Run the same command again, and see what changed"],
  rerunWithTracemalloc: ["Rerun with tracemalloc", "Check these figures with Python’s own, slower tracer"],
  rerunWithNativeStacks: ["Rerun with native stacks", "Use memray to show the C and C++ frames"],
  cancel: ["Stop", "Stop the program and keep the results"],
  inspect: ["Inspect now", "Find out what holds the memory, without ending the program"],
  compare: ["Compare…", "Lay an earlier run over this one"],
  clearComparison: ["Stop comparing", "Take the earlier run off the chart"],
  copyMarkdown: ["Copy as Markdown", "Copy a bug report that is ready to file"],
  exportHtml: ["Export HTML", "Save this panel as one page that works offline"],
  installGuppy: ["Install guppy3", "Install it into Leakline’s own storage; your environment stays as it is"],
  chooseInterpreter: ["Choose another interpreter…", "Select the Python that has the missing module, and run again"],
};

const WHEN_ATTACHED: Partial<typeof ACTIONS> = {
  rerun: ["Attach again", "Record the program again, restarted or not, and see what changed"],
  cancel: ["Detach", "Keep the results, and leave the program running"],
};

interface ActionButtonProps {
  action: Action;
  primary?: boolean;
  attached?: boolean;
}

/** Absent from an exported page. */
export function ActionButton({ action, primary = false, attached = false }: ActionButtonProps) {
  const { post } = usePanel();
  if (!post) return null;
  const [label, tooltip] = (attached && WHEN_ATTACHED[action]) || ACTIONS[action];
  const act = () => post({ type: "action", action });
  return (
    <button type="button" class={primary ? "button primary" : "button"} title={tooltip} onClick={act}>
      {label}
    </button>
  );
}
