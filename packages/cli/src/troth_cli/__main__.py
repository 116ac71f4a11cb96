from troth_cli import main

main()
