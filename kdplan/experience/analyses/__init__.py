"""The questions that Vanschoren, Blockeel, Pfahringer and Holmes (2008) put to their database."""
