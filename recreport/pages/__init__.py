"""The core's pages, and the displays and comparisons that every feature's pages share."""
