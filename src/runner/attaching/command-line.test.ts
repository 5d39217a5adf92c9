import { expect, test } from "vitest";
import { nameIn, programIn } from "./command-line";

test.for([
  ["python3 -u -X dev -Wignore app/server.py -m 3", "server.py", ["-m", "3"]],
  ["/venv/bin/python -Bum uvicorn shop:app", "uvicorn", ["shop:app"]],
  ["python -mhttp.server", "http.server", []],
  ["python --check-hash-based-pycs never -- -odd.py 1", "-odd.py", ["1"]],
  ["python3.11 -uc pass job.py", "python3.11", undefined],
  ["python - job.py", "python", undefined],
  ["/usr/bin/uwsgi --ini app.ini", "uwsgi", undefined],
] as const)("%s runs %s", ([line, name, args]) => {
  expect([nameIn(line.split(" ")), programIn(line.split(" "))?.args]).toEqual([name, args]);
});

test("a title that the program has set is its name", () => {
  expect(nameIn(["gunicorn: worker [shop/app]"])).toBe("gunicorn: worker [shop/app]");
});
