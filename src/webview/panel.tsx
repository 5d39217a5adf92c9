// Joins the host, the view that it sends and the user's choices.
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PanelView } from "../protocol/panel";
import type { Host } from "./host";
import { PanelContext } from "./panel-context";
import { RunPage } from "./run-page";
import { restoreState, stateForRun, type ViewState } from "./view-state";

export function Panel({ host }: { host: Host }) {
  const [view, setView] = useState<PanelView | null>(null);
  const [reveals, setReveals] = useState(0);
  const [, redraw] = useState({});
  const state = useRef(restoreState(host.loadState()));
  const [fault, clearFault] = useErrorBoundary((error) => console.error(error));

  const remember = (change: Partial<ViewState>) => {
    state.current = { ...state.current, ...change };
    host.saveState(state.current);
  };
  const update = (change: Partial<ViewState>) => {
    remember(change);
    redraw({});
  };

  useLayoutEffect(() => {
    host.listen((message) => {
      if (message.type === "show") {
        remember(stateForRun(state.current, message.view.runFile));
        setView(message.view);
        clearFault();
      } else if (message.type === "selectFinding") {
        update({ finding: message.id });
        setReveals((count) => count + 1);
      }
    });
  }, []);

  // Until there is a report the page is short, and its position says nothing of where the user was.
  const shownRun = view?.analysis ? view.runFile : null;
  useLayoutEffect(() => {
    if (shownRun === null) return;
    scrollTo(0, state.current.scroll);
    const onScroll = () => remember({ scroll: scrollY });
    addEventListener("scroll", onScroll);
    return () => removeEventListener("scroll", onScroll);
  }, [shownRun]);

  useEffect(() => {
    if (reveals > 0) document.querySelector(".finding-detail")?.scrollIntoView({ block: "start" });
  }, [reveals]);

  const shown = view && fault ? { ...view, analysis: null, error: `This run could not be drawn: ${fault}` } : view;
  return (
    <PanelContext.Provider value={{ state: state.current, update, post: host.post }}>
      <RunPage view={shown} />
    </PanelContext.Provider>
  );
}
