"""Views, forms and consumers. Each folder is one area of the site, with its own `urls.py`."""
