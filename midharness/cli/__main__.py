from midharness.cli import main

main(prog_name="midharness")
