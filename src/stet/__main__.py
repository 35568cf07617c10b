from stet.cli import main

main()
