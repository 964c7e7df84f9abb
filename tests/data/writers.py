"""Writers that pandas lacks."""

from datetime import datetime

import pandas as pd
import xlwt


def write_xls(frame, file):
    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("Sheet1"), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    for row, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell, *[as_date] * isinstance(cell, datetime))
    book.save(file)
