"""Arrays and DataFrames in, typed results out. Nothing here knows a database or HTTP."""
