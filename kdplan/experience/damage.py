"""Finding a cell that no kdplan wrote. SQLite lets any program put any value in any column."""

import sqlalchemy as sa

from kdplan.experience import schema

# For each type of column, what holds of a sound cell. A more special type comes first.
_SOUND = {
    sa.DateTime: "typeof({0}) = 'text' AND {0} LIKE '____-__-__ __:__:__%' "
    "AND date({0}, '+0 days') = substr({0}, 1, 10) AND {0} NOT GLOB '*[^-0-9:. ]*'",
    sa.Text: "typeof({0}) = 'text'",
    sa.Double: "typeof({0}) IN ('real', 'integer')",
    sa.LargeBinary: "typeof({0}) = 'blob'",
    object: "typeof({0}) = 'integer'",
}
_JSON = {
    "parameters.value": "json_valid({0}) OR {0} IN ('NaN', 'Infinity', '-Infinity')",
    "plans.plan": "json_valid({0}) AND "
    + " AND ".join(
        f"json_type({{0}}, '$.{key}') IS NOT NULL" for key in ("inputs", "steps", "goals", "cost")
    ),
}


def damaged_column(connection: sa.Connection) -> str | None:
    """Name the first column that holds a value of the wrong form. This reads every table."""
    for table in schema.CONTENT:
        for column in table.columns:
            name, cell = f"{table.name}.{column.name}", f'"{column.name}"'
            sound = next(test for kind, test in _SOUND.items() if isinstance(column.type, kind))
            tests = [sound, *([_JSON[name]] if name in _JSON else [])]
            if column.nullable:
                tests = [f"{{0}} IS NULL OR {test}" for test in tests]
            for test in tests:
                query = f"SELECT 1 FROM {table.name} WHERE CASE WHEN {test} THEN 0 ELSE 1 END"
                if connection.exec_driver_sql(query.format(cell)).first():
                    return name
    return None
