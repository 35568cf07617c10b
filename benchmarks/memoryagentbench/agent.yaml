# "rag" in the name selects the harness's prompts for retrieval agents. The name also names the saved stores,
# so change it along with stet_unit.
agent_name: Simple_rag_stet_passage
stet_unit: passage
retrieve_num: 10
model: gpt-4o-mini
temperature: 0.7
input_length_limit: 10000000
buffer_length: 1000
output_dir: ./outputs/gpt-4o-mini-stet
