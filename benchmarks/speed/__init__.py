"""The speed benchmark. A section is a module with `rows(bench)`, and with `NEEDS` if it runs an outside program."""
