"""Write docs/api.md from signatures and docstrings: python docs/make_api.py.

It reads the source and imports nothing, so no version of Python or of a library shows in the page.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[1]
TOPICS = {
    "Running": "run Result WorkflowClassifier WorkflowRegressor instantiate load_result",
    "Reading": "read Dataset Baskets read_scenario Given",
    "Genomics": "read_expression read_genes read_gene_annotations read_obo",
    "Planning": "plan Task WorkflowList Workflow Step Source read_workflow read_ape",
    "Past runs": "Experience profile",
    "Ontologies": "load_ontology check_ontology Ontology",
    "Extending": "algorithm register Operator Table Context Prediction Plugin",
    "First-order logic": "logic.Theory logic.Term logic.Var logic.Mode logic.Body logic.variable "
    "logic.labels logic.coverage logic.features logic.rule_text logic.read_terms logic.program",
    "Errors": "KdplanError TaskError NoWorkflowError InvalidWorkflowError LimitError DataError "
    "OntologyError BindingError PluginError RunError StorageError",
}
INTRODUCTION = """# API

Every public name of `kdplan` and `kdplan.logic`. `python docs/make_api.py` writes this page from
the docstrings. [Meta-learning](metalearning.md) and [Guidance](guidance.md) describe the functions
of `kdplan.metalearning`.
"""


@cache
def source(module: str) -> tuple[list[str], ast.Module]:
    path = ROOT.joinpath(*module.split("."))
    text = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")
    return text.splitlines(), ast.parse(text)


def find(module: str, name: str) -> tuple[str, ast.stmt] | None:
    """Follow the imports to the module and the statement that define one of kdplan's names."""
    tree = source(module)[1]
    for node in tree.body:
        if name_of(node) == name:
            return module, node
    for node in ast.walk(tree):
        ours = isinstance(node, ast.ImportFrom) and node.module.startswith("kdplan")
        if ours and name in (alias.name for alias in node.names):
            return find(node.module, name)
    return None


def name_of(node: ast.stmt) -> str:
    return (
        ast.unparse(node.target) if isinstance(node, ast.AnnAssign) else getattr(node, "name", "")
    )


def members(module: str, node: ast.ClassDef) -> Iterator[tuple[str, ast.stmt]]:
    """Yield what a class defines, after what it inherits from kdplan's classes."""
    for base in node.bases:
        if found := find(module, ast.unparse(base)):
            yield from members(*found)
    yield from ((module, member) for member in node.body)


def field(module: str, node: ast.stmt) -> str:
    """Return a field as it is written, with the comments above it."""
    lines, start = source(module)[0], node.lineno - 1
    while lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return dedent("\n".join(lines[start : node.end_lineno]))


def header(module: str, node: ast.FunctionDef, name: str) -> str:
    """Return a signature as it is written, under the name that users call."""
    text = dedent("\n".join(source(module)[0][node.lineno - 1 : node.body[0].lineno - 1]))
    return re.sub(r"^def \w+\((\s*self,)? ?", f"{name}(", text).removesuffix(":")


def method(node: ast.FunctionDef) -> str:
    """Return a list item: the call or the property, and its docstring."""
    for argument in ast.walk(node.args):  # With their types, the calls would not fit on a line.
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = re.sub(r"^(self|cls)(, )?", "", ast.unparse(node.args))
    returned = ast.unparse(node.returns).strip("'")
    is_property = any(ast.unparse(each).endswith("property") for each in node.decorator_list)
    call = f"{node.name}: " if is_property else f"{node.name}({arguments}) -> "
    return f"- `{call}{returned}`<br>{' '.join(docstring(node).split())}"


def docstring(node: ast.stmt) -> str:
    if not (text := ast.get_docstring(node)):
        raise ValueError(f"{node.name}, at line {node.lineno}, is public and has no docstring")
    return text


def prose(node: ast.stmt) -> Iterator[str]:
    """Turn a NumPy-style docstring into paragraphs, a table of parameters and examples."""
    for block in docstring(node).replace("Examples\n--------\n", "").split("\n\n"):
        if block.startswith("Parameters\n"):
            yield "| Parameter | Meaning |\n|---|---|\n" + "\n".join(
                f"| `{names.replace(', ', '`, `')}` | {' '.join(meaning.split())} |"
                for names, meaning in re.findall(r"(?m)^(\w.*)((?:\n .*)+)", block)
            )
        else:
            yield f"```pycon\n{block}\n```" if block.startswith(">>>") else block


def entry(public: str) -> Iterator[str]:
    package, _, name = f"kdplan.{public}".rpartition(".")
    module, node = find(package, name)
    yield f"### {public}"
    if isinstance(node, ast.AnnAssign):
        yield f"```py\n{field(module, node)}\n```"
    elif isinstance(node, ast.FunctionDef):
        yield f"```py\n{header(module, node, name)}\n```"
        yield from prose(node)
    else:
        yield from class_entry(module, node)


def class_entry(module: str, node: ast.ClassDef) -> Iterator[str]:
    latest = {name_of(member): (home, member) for home, member in members(module, node)}
    public = [found for name, found in latest.items() if name and not name.startswith("_")]
    code = []
    if "__init__" in latest:
        code.append(header(*latest["__init__"], node.name).removesuffix(" -> None"))
    code += [field(home, each) for home, each in public if isinstance(each, ast.AnnAssign)]
    if node.name.endswith("Error"):
        code.insert(0, source(module)[0][node.lineno - 1].removesuffix(":"))
    if code:
        yield "\n".join(["```py", *code, "```"])
    yield from prose(node)
    if methods := [method(each) for _, each in public if isinstance(each, ast.FunctionDef)]:
        yield "\n".join(methods)


def page() -> str:
    contents, blocks = ["| Topic | Names |", "|---|---|"], []
    for topic, names in TOPICS.items():
        links = (f"[`{name}`](#{name.lower().replace('.', '')})" for name in names.split())
        contents.append(f"| {topic} | {', '.join(links)} |")
        blocks += [f"## {topic}", *(block for name in names.split() for block in entry(name))]
    return "\n\n".join([INTRODUCTION.rstrip(), "\n".join(contents), *blocks]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
