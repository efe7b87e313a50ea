"""Measures bergfs beside the programs that it could replace. docs/reference/performance.md explains the method.

A section is a module with a function `run(Setup)` that prints Markdown tables; `__main__.SECTIONS` lists them. Tables
come from `warehouse`, which writes each one when a section first asks for it.
"""
