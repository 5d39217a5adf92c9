"""pandas gathers a function's results, and they become a column."""

import pandas as pd

table = pd.DataFrame({"number": range(6000)})
table["text"] = table.apply(lambda row: f"{row.number:05}" * 200, axis=1)
print(table.text.str.len().sum())
