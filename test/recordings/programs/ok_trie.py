"""Builds a tree of nodes, and then walks it."""

import random


class Node:
    def __init__(self):
        self.children = {}
        self.count = 0


def insert(node, word):
    for letter in word:
        node = node.children.setdefault(letter, Node())
    node.count += 1


def total(node):
    return node.count + sum(total(child) for child in node.children.values())


root = Node()
for _ in range(5000):
    insert(root, "".join(random.choices("abcdefgh", k=10)))
print(total(root))
