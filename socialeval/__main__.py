from socialeval.cli import main

main()
