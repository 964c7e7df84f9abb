"""OWL/XML, which is not RDF, as triples."""

import io
from xml.etree import ElementTree

from kdplan.ontology.triples import OWL, Literal, Triple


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
        if not all(isinstance(node, str | Literal) for triple in triples for node in triple):
            raise ValueError("an axiom has a part of the wrong kind")
    except Exception as error:  # That parser checks nothing, so it can fail in any way.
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
