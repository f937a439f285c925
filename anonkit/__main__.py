from anonkit.cli.main import main

main()
