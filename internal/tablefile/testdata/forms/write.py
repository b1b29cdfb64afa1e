"""Saves one made-up table in the forms that pandas, polars and openpyxl write.

Run it in this folder. It also needs pyarrow and xlsxwriter.
"""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl

random = np.random.default_rng(0)
rows = 12
frame = pd.DataFrame(
    {
        "when": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 5 * 10**7, rows), unit="s"),
        "day": pd.Timestamp("1965-01-01") + pd.to_timedelta(random.integers(0, 20000, rows), unit="D"),
        "amount": random.integers(-90000, 900000, rows) / 100,
        "rate": random.integers(10, 300, rows) / 1000,
        "wait": pd.to_timedelta(random.integers(0, 200000, rows), unit="s"),
        "at": [dt.time(hour, 5 * k, 59 - k) for k, hour in enumerate(random.integers(0, 24, rows))],
        "region": ["north", "Île", "south"] * 4,
        "doors": ["2", "4", "more", "4"] * 3,
        "visits": random.integers(0, 50, rows).astype(float),
        "unknown": None,
        "class": ["low", "high"] * 6,
    }
)
for row, column in enumerate(["day", "amount", "wait", "region", "visits"]):
    frame.loc[row, column] = None

frame.to_csv("reference.csv", index=False)
frame.to_csv("pandas-german.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")
frame.to_json("pandas.jsonl", orient="records", lines=True, date_format="iso")
frame.set_axis(pd.Index([f"k{k}" for k in range(rows)], name="key")).to_parquet("pandas-index.parquet")
frame.astype({"wait": "timedelta64[ns]", "visits": "float16", "region": "category"}).assign(
    amount=[None if pd.isna(x) else Decimal(f"{x:.2f}") for x in frame.amount]
).to_parquet("pandas-int96.parquet", use_deprecated_int96_timestamps=True, row_group_size=7)

shown = frame.assign(
    when=frame.when.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata").astype(str),
    day=frame.day.dt.strftime("%B %d, %Y"),
    amount=[None if pd.isna(x) else f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})" for x in frame.amount],
    rate=[f"{100 * x:.1f}%" for x in frame.rate],
)
shown.to_csv("pandas-shown.csv", index=False)
shown.to_parquet("pandas-shown.parquet")

table = pl.from_pandas(frame).with_columns(pl.col("day").dt.date(), pl.col("wait").cast(pl.Duration("ms")))
table.write_parquet("polars.parquet")
table.write_ndjson("polars.jsonl")
table.with_columns(pl.col("wait").dt.total_seconds()).write_excel("polars.xlsx")

book = openpyxl.Workbook()
book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
sheet = book.active
sheet.append(list(frame.columns))
for values in table.iter_rows():
    sheet.append(values)
    sheet.cell(sheet.max_row, 3).number_format = '"$"#,##0;[Red]-"$"#,##0'
    sheet.cell(sheet.max_row, 4).number_format = "0%"
book.save("openpyxl-1904.xlsx")
