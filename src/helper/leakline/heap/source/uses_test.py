import pytest

from leakline.heap.budget import Budget
from leakline.heap.source.calls import CallGraph
from leakline.heap.source.sources import OverBudget, Sources
from leakline.heap.source.uses import uses_of
from leakline.heap.source.variables import Hop, Variable

ENTRY = Hop(is_entry=True)


def sources_of(source, room=10**9, **others):
    texts = {f"{name}.py": text.encode() for name, text in {"app": source, **others}.items()}
    return Sources(texts, set(texts), Budget(600), room)


def named(variable):
    hop = Hop(variable.name, class_file="app.py")
    hop.variable = variable
    return hop


def kinds(source, *tail, **others):
    """Of the uses of the global `rows`, whose memory lies at the end of `tail`."""
    hops = [named(Variable("rows", "app.py")), *(tail or [ENTRY])]
    return " ".join(sorted({kind for kind, _ in uses_of(hops, sources_of(f"rows = None\n{source}", **others))}))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rows.append(x)", "add"),
        ("rows[key] = x", "add"),
        ("rows['score'] = rows_of(table).apply(score)", "add result"),
        ("rows += more", "add"),
        ("print(len(rows), bool(rows))\nif rows and not rows: rows.clear()", ""),
        ("for row in rows: count += 1", ""),
        ("print(sum(len(row) for row in rows))", "read"),
        ("print([row.shape for row in rows])", "read"),
        ("print(rows.shape, len(rows + more))", ""),
        ("print(len(set(rows)))", "read"),
        ("print(len(rows & others))", "read"),
        ("if key not in rows: pass", "lookup"),
        ("def other():\n    rows = []\n    save(rows)", ""),
        ("def count(items):\n    return len(items)\nprint(count(rows))", ""),
        ("print(rows[-1], rows[:5])", "peek"),
        ("print(mean(rows[-100:]))", "peek"),
        ("print(rows[key], rows.get(key))", "lookup"),
        ("for row in rows: print(row)", "read"),
        ("for number, row in enumerate(sorted(rows)): print(row)", "read"),
        ("print(sorted(rows)[:3])", "peek read"),
        ("rows.sort()", "read"),
        ("rows = data.test if rare else data.train\nfit(data.train)", "read"),
        ("rows = groups[key]\nsave(groups)", "read"),
        ("rows = data.train\nprint(len(data.train))", ""),
        ("for number, row in enumerate(rows): print(number)", ""),
        ("for key, row in rows.items(): print(row)", "read"),
        ("while rows: send(rows.pop())", "read"),
        ("frame = pandas.DataFrame(data=rows)", "read"),
        ("train, test = rows[:cut], rows[cut:]\nfit(test)", "read"),
        ("def fit(model, data):\n    model.run(data)\nfit(model, rows)", "read"),
        ("import json\ndef dump(_): pass\njson.dump({'rows': rows})", "read"),
        ("out['rows'] = rows\nsave(out)", "add read"),
        ("def load():\n    return 1, rows", "return"),
        ("def load():\n    return 1, rows\ncount, data = load()\nfit(data)", "read return"),
        ("def load():\n    return 1, rows\ncount, data = load()\nfit(count)", "return"),
        ("def load():\n    return made\nrows = load()", "return"),
        ("rows = [parse(line) for line in lines]", "result"),
        (
            "class Data:\n    def __init__(self, items): self.items = items\n"
            "    def __getitem__(self, at): return self.items[at]\nData(rows)",
            "lookup",
        ),
    ],
)
def test_tells_how_entries_are_used(source, expected):
    assert kinds(source) == expected


def test_one_field_of_an_entry_is_not_another():
    key, field = Hop(is_entry=True, key="outputs"), Hop("outputs", class_file="app.py")
    assert kinds("print(max(row['score'] for row in rows))", ENTRY, key) == ""
    assert kinds("print(max(row['outputs'] for row in rows))", ENTRY, key) == "read"
    assert kinds("print(max(row.score for row in rows))", ENTRY, field) == ""
    assert kinds("print(max(row.outputs for row in rows))", ENTRY, field) == "read"
    assert kinds("save(rows)", ENTRY, field) == "read"


def test_in_does_not_look_at_the_values_of_a_dict():
    value = Hop(is_entry=True)
    value.is_value = True
    assert kinds("print(key in rows)", value) == ""


def test_a_library_object_may_read_what_it_holds():
    inside = [Hop("_storage", class_file="library.py"), ENTRY]
    assert kinds("print(rows.best)", *inside) == "method"
    assert kinds("rows.close()", *inside) == ""
    assert kinds("send(rows.getvalue())", *inside) == kinds("rows.to_csv(path)", *inside) == "read"


def test_an_owner_that_is_handed_on_is_read_only_by_a_serializer():
    outputs = named(Variable("outputs", classes=[("app.py", "Monitor")]))
    assert kinds("Trainer(callbacks=[rows]).fit()", outputs, ENTRY) == ""
    assert kinds("pickle.dump(rows, file)", outputs, ENTRY) == "read"
    assert kinds("class Other:\n    def show(self): print(self.outputs)", outputs, ENTRY) == ""
    assert kinds("class Monitor:\n    def show(self): print(self.outputs)", outputs, ENTRY) == "read"


def test_follows_a_global_into_the_files_that_import_it():
    assert kinds("rows = []", report="from app import rows\nprint(rows)") == "read"
    assert kinds("rows = []", report="import app\nprint(app.rows)") == "read"
    assert kinds("rows = []", report="rows = 1\nprint(rows)") == ""


def test_lists_the_lines_that_lead_to_a_use():
    sources = sources_of("def show():\n    print(rows)\n@app.route\ndef page():\n    show()\n")
    graph = CallGraph(sources, str, lambda *_: False)
    ((_, mention),) = uses_of([named(Variable("rows", "app.py")), ENTRY], sources)
    assert graph.place_of(*mention) == ("app.py", 2, "show")
    assert graph.functions() == [
        {"file": "app.py", "function": "show", "isHook": False, "callers": [("app.py", 5, "page")]},
        {"file": "app.py", "function": "page", "isHook": True, "callers": []},
    ]


def test_gives_no_answer_where_a_file_cannot_be_parsed():
    assert uses_of([named(Variable("rows", "app.py")), ENTRY], sources_of("print(rows")) is None
    with pytest.raises(OverBudget):
        uses_of([named(Variable("rows", "app.py")), ENTRY], sources_of("print(rows)", room=100))
