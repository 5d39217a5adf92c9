"""A parser calls a handler for each element, and the rows are used when it returns."""

from xml import sax


class Rows(sax.ContentHandler):
    def __init__(self):
        self.rows = []

    def startElement(self, name, attributes):
        self.rows.append(dict(attributes))


handler = Rows()
sax.parseString(b"<t>" + b'<r name="some name" size="12345"/>' * 60_000 + b"</t>", handler)
print(sum(int(row.get("size", 0)) for row in handler.rows))
