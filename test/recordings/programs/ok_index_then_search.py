"""Fill a database in memory, and then query it."""

import sqlite3

database = sqlite3.connect(":memory:")
database.execute("create table pages (id integer primary key, body text)")
for number in range(5000):
    database.execute("insert into pages values (?, ?)", (number, f"page {number} " * 300))
for number in range(20):
    print(database.execute("select length(body) from pages where id = ?", (number,)).fetchone())
