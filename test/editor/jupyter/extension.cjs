// Stands in for the Jupyter extension: its kernels API and a controller, over a real ipykernel.
const { spawn } = require("node:child_process");
const { dirname, join } = require("node:path");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

class Kernel {
  language = "python";
  status = "idle";
  #statuses = new vscode.EventEmitter();
  #waiting = [];
  onDidChangeStatus = this.#statuses.event;

  constructor(folder) {
    const python = vscode.workspace.getConfiguration("jupyter").get("standInPython");
    this.child = spawn(python, [join(__dirname, "kernel.py")], { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
    createInterface(this.child.stdout).on("line", (line) => {
      const { status, reply } = JSON.parse(line);
      if (reply) return this.#waiting.shift()(reply);
      this.status = status;
      this.#statuses.fire(status);
    });
  }

  ask(request) {
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async *executeCode(code) {
    await this.ask({ code });
    yield* [];
  }
}

exports.activate = ({ subscriptions }) => {
  const kernels = new Map();
  const controller = vscode.notebooks.createNotebookController("stand-in", "jupyter-notebook", "Python");
  controller.supportsExecutionOrder = true;
  controller.executeHandler = async (cells, { uri }) => {
    const kernel = kernels.get(uri.toString()) ?? new Kernel(dirname(uri.fsPath));
    kernels.set(uri.toString(), kernel);
    for (const cell of cells) {
      const execution = controller.createNotebookCellExecution(cell);
      execution.start(Date.now());
      const reply = await kernel.ask({ code: cell.document.getText(), cell: cell.document.uri.toString() });
      execution.executionOrder = reply.execution_count;
      execution.end(reply.status === "ok", Date.now());
    }
  };
  const restart = () => Promise.all([...kernels.values()].map((kernel) => kernel.ask({ restart: true })));
  subscriptions.push(controller, vscode.commands.registerCommand("jupyter.restartkernel", restart));
  return { kernels: { getKernel: async (uri) => kernels.get(uri.toString()) } };
};
