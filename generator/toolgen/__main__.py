from toolgen.cli import main

main(prog_name="toolgen")
