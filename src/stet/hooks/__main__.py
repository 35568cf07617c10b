from stet.hooks import main

main()
