from captionjury.cli import main

main()
