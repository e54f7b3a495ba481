#!/usr/bin/env python
from socialeval.cli import main

if __name__ == "__main__":
    main()
