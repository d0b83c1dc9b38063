"""EVITA: search for scenarios in which self-driving cars fail when they meet each other."""

import pkgutil

# In a checkout, the generated messages lie in another folder of the same name.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
