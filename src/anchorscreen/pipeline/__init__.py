"""What only Snakemake needs: the jobs, their files and their resources."""
