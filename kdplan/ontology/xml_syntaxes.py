"""What the XML syntaxes need before an RDF parser can have them."""

import io
import re
from xml.etree import ElementTree
from xml.parsers import expat

from kdplan.ontology.triples import OWL, Literal, Triple

MAX_ENTITY_LENGTH = 1000
MAX_ENTITY_GROWTH = 20


def checked_root(content: bytes) -> str:
    """Refuse XML whose entities would blow up or reach outside, and return its root element."""
    lengths: dict[str, int] = {}
    roots: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")

    def entity(name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        if text is None:
            raise ValueError(f"the XML entity {name!r} refers to another file")
        inner = re.findall("&([^&;#]+);", text)
        lengths[name] = len(text) + sum(lengths.get(n, MAX_ENTITY_LENGTH) for n in inner)
        growth = lengths[name] * content.count(f"&{name};".encode())
        if lengths[name] > MAX_ENTITY_LENGTH or growth > MAX_ENTITY_GROWTH * len(content):
            raise ValueError(f"the XML entity {name!r} expands to far more text than a name needs")

    def element(name: str, _attributes: object) -> None:
        roots.append(name)
        parser.StartElementHandler = None

    parser.EntityDeclHandler = entity
    parser.StartElementHandler = element
    parser.Parse(content, True)
    return roots[0]


def owl_xml_triples(content: bytes) -> list[Triple]:
    """Convert OWL/XML with owlready2's parser alone: loading into a World would follow imports."""
    from owlready2.owlxml_2_ntriples import parse

    triples: list[Triple] = []

    def on_data(subject: str, predicate: str, value: object, datatype: str) -> None:
        plain = not datatype or datatype.startswith("@")
        triples.append((subject, predicate, Literal(str(value), "" if plain else datatype)))

    document = io.BytesIO(_as_the_parser_expects(content))
    try:
        parse(document, lambda *triple: triples.append(triple), on_data)
    except Exception as error:
        raise ValueError(f"it is not valid OWL/XML ({error.__cause__ or error!r})") from error
    return triples


def _as_the_parser_expects(content: bytes) -> bytes:
    """It needs a default prefix, reads equivalences in pairs, and passes over rules in silence."""
    root, tag = ElementTree.fromstring(content), f"{{{OWL}}}"
    if root.find(tag + "DLSafeRule") is not None:
        raise ValueError("it has a SWRL rule, which the planner does not support")
    base = root.attrib.setdefault("ontologyIRI", "urn:kdplan:anonymous")
    root.insert(0, ElementTree.Element(tag + "Prefix", name="", IRI=base))
    for axiom in root.findall(tag + "EquivalentClasses"):
        classes = [child for child in axiom if child.tag != tag + "Annotation"]
        for extra in classes[2:]:
            axiom.remove(extra)
            ElementTree.SubElement(root, axiom.tag).extend([classes[0], extra])
    return bytes(ElementTree.tostring(root))
