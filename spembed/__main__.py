from spembed.cli.main import main

main()
