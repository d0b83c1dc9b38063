import functools
from importlib.metadata import distribution

from lxml import etree


@functools.cache
def _schema(name):
    return etree.XMLSchema(
        file=str(distribution("scenariogeneration").locate_file(f"schemas/{name}"))
    )


def valid_root(content, schema):
    """ASAM's XSDs, as scenariogeneration ships them."""
    root = etree.fromstring(content)
    _schema(schema).assertValid(root)
    return root
