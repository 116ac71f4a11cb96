from troth_mcp_server._main import main

main(prog_name="troth-mcp")
