"""The program's files, and the places in them that mention a variable or a function."""

from __future__ import annotations

import _ast as ast
from os.path import basename, splitext

from ...source.source_files import NOTEBOOK
from .syntax import FUNCTIONS, SourceTree, last_name, parse_quietly
from .variables import SELF

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection, Mapping, Sequence

    from ..budget import Budget
    from .syntax import Node
    from .variables import Variable

    Mention = tuple[SourceTree, Node]

#: How many times the size of its file a tree is.
_TREE_TO_TEXT = 100
_DEFAULTS = ("__defaults__", "__kwdefaults__")
_OWN_INSTANCE = ("self", "cls")


class OverBudget(Exception):
    """A file that may matter was not parsed, so no answer is to be trusted."""


class Sources:
    """Names are matched as text, with no types. A file is parsed only once a name that it contains is asked for."""

    def __init__(
        self,
        texts: Mapping[str, bytes],
        user_files: Collection[str],
        budget: Budget,
        room: int,
        cells: Sequence[str] = (),
    ) -> None:
        """`room` is the memory that the trees may take. The files of a notebook's `cells` share their globals."""
        self._texts, self._budget, self._room, self._cells = texts, budget, room, cells
        self.user_files = user_files
        self._user_modules = {splitext(basename(file))[0] for file in user_files}
        self._trees: dict[str, SourceTree | None] = {}
        self._user_trees: dict[str, list[SourceTree]] = {}

    def _trees_with(self, name: str, files: Collection[str]) -> list[SourceTree]:
        word = name.encode("utf-8", "replace")
        files = [file for file in self._with_cells(files) if word in self._texts.get(file, b"")]
        for file in files:
            if file not in self._trees:
                self._room -= _TREE_TO_TEXT * len(self._texts[file])
                if self._room < 0 or self._budget.is_spent():
                    raise OverBudget
                root = parse_quietly(self._texts[file])
                self._trees[file] = root and SourceTree(file, root)
        return list(filter(None, map(self._trees.get, files)))

    def _with_cells(self, files: Collection[str]) -> list[str]:
        return list(dict.fromkeys(each for file in files for each in (self._cells if file == NOTEBOOK else [file])))

    def _user_trees_with(self, name: str) -> list[SourceTree]:
        if name not in self._user_trees:
            self._user_trees[name] = self._trees_with(name, sorted(self.user_files))
        return self._user_trees[name]

    def is_users(self, variable: Variable) -> bool:
        return any(file in self.user_files for file in variable.files)

    def mentions_of(self, variable: Variable) -> list[Mention]:
        """Those in its own files come first."""
        name, trees = variable.name, self._trees_with(variable.name, variable.files)
        if not variable.classes:
            homes = ((tree, tree.home_of(name, tree.function_at(variable.line))) for tree in trees)
            return [mention for tree, home in homes for mention in self.mentions_of_name(tree, name, home)]
        classes = {each for _, each in variable.classes}
        if name == SELF:
            return [(tree, node) for tree in trees for node in tree.names.get(SELF, ()) if _is_in(tree, node, classes)]
        own = [
            (tree, node)
            for tree in trees
            for node in tree.attributes.get(name, []) + _class_variables(tree, name)
            if _is_in(tree, node, classes)
        ]
        return list(dict.fromkeys(own + self.mentions_of_attribute(name, classes))) if self.is_users(variable) else own

    def mentions_of_name(self, tree: SourceTree, name: str, home: Node) -> list[Mention]:
        """A global of the user's is also met in the files that import it, or that it is imported from."""
        mentions = [(tree, node) for node in tree.mentions_of(name, home)]
        if home is tree.root and tree.file in self.user_files:
            for other in self._user_trees_with(name):
                are_cells = tree.file in self._cells and other.file in self._cells
                if other is not tree and (are_cells or name in other.imported or name in tree.imported):
                    mentions += [(other, node) for node in other.mentions_of(name, other.root)]
                dotted = other.attributes.get(name, ())
                mentions += [(other, node) for node in dotted if last_name(node.value) in other.imported]
        return mentions

    def mentions_of_attribute(self, name: str, classes: Collection[str]) -> list[Mention]:
        """In the user's files. `self.name` counts only within the classes and those derived from them."""
        return [
            (tree, node)
            for tree in self._user_trees_with(name)
            for node in tree.attributes.get(name, ())
            if last_name(node.value) not in _OWN_INSTANCE or _is_in(tree, node, classes)
        ]

    def mentions_of_function(self, tree: SourceTree, function: Node) -> list[Mention]:
        owner = tree.scope_of(function)
        if type(owner) is not ast.ClassDef:
            return self.mentions_of_name(tree, function.name, owner)
        if function.name in ("__init__", "__post_init__"):
            return self.mentions_of_name(tree, owner.name, tree.scope_of(owner))
        return self.mentions_of_attribute(function.name, [owner.name, *map(last_name, owner.bases)])

    def definitions_named(self, name: str) -> list[Mention]:
        trees = self._user_trees_with(name) if name else []
        return [(tree, node) for tree in trees for node in tree.definitions.get(name, ())]

    def callees_of(self, tree: SourceTree, call: Node) -> list[Mention]:
        """The user's functions that a call may reach: for a class, its `__init__`. Empty for a library's."""
        name = last_name(call.func)
        receiver = last_name(call.func.value) if type(call.func) is ast.Attribute else None
        is_plain = receiver is None or receiver in self._user_modules
        if name.startswith("__") or (not is_plain and receiver in tree.imported):
            return []
        callees = []
        for home, node in self.definitions_named(name):
            if is_plain != (type(home.scope_of(node)) is ast.ClassDef):
                constructors = (each for each in node.body if type(each) in FUNCTIONS and each.name == "__init__")
                callees += [(home, each) for each in (constructors if type(node) is ast.ClassDef else [node])]
        return callees

    def definition_of(self, variable: Variable) -> tuple[str, int] | None:
        """The first line that assigns it, or else the `def` line of a function whose defaults it is."""
        if variable.name in _DEFAULTS:
            functions = ((tree, tree.function_at(variable.line)) for tree in self._trees_with("def", variable.files))
            return next(((tree.file, node.lineno) for tree, node in functions if node is not tree.root), None)
        found = [
            (tree, node)
            for tree, node in self.mentions_of(variable)
            if type(node.ctx) is ast.Store and type(tree.parent_of(node)) is not ast.AugAssign
        ]
        classes = {name for _, name in variable.classes}
        for tree in self._trees_with(variable.name, variable.files):
            defined = tree.definitions.get(variable.name, ())
            found += [(tree, node) for node in defined if not classes or _is_in(tree, node, classes)]
        if not found:
            return None
        homes = self._with_cells(variable.files)
        tree, node = min(found, key=lambda mention: _distance_from_home(homes, *mention))
        return tree.file, node.lineno


def _distance_from_home(homes: list[str], tree: SourceTree, node: Node) -> tuple[int, bool, int]:
    """A `global` in a function, or `self.name` outside `__init__`, only assigns again."""
    function = tree.around(node, FUNCTIONS)
    files = [*homes, tree.file]
    return files.index(tree.file), function is not None and function.name != "__init__", node.lineno


def _class_variables(tree: SourceTree, name: str) -> list[Node]:
    return [node for node in tree.names.get(name, ()) if type(tree.scope_of(node)) is ast.ClassDef]


def _is_in(tree: SourceTree, node: Node, classes: Collection[str]) -> bool:
    owner = tree.around(node, (ast.ClassDef,))
    return owner is not None and any(name in classes for name in (owner.name, *map(last_name, owner.bases)))
