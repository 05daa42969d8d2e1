# Earlier results stay until the new ones are whole, and then all of them go.
rule publish:
    input:
        results_stamp,
        staging=lambda wildcards: layout(wildcards).staging,
    output:
        report(
            HERE / "summary.tsv",
            caption="../report/summary.rst",
            category="{dataset}",
            labels={"result": "summary"},
        ),
        report(
            HERE / "curves.png",
            caption="../report/curves.rst",
            category="{dataset}",
            labels={"result": "curves"},
        ),
        report(
            HERE / "report.html",
            caption="../report/page.rst",
            category="{dataset}",
            labels={"result": "interactive report"},
        ),
        HERE / "provenance.json",
    log:
        SHARED / "logs/publish_{dataset}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("publish.py"),
        folder=folder,
        key=lambda wildcards, threads: layout(wildcards).results_key,
        basis=lambda wildcards, threads: layout(wildcards).basis,
    shell:
        "{params.script} --staging {input.staging:q} --folder {params.folder:q}"
        " --key {params.key} --basis {params.basis} 2> {log:q}"


# Which further files `publish` writes depends on the screen. This lets a rule of yours ask for one.
rule further_result:
    input:
        HERE / "provenance.json",
    output:
        update(HERE / "{file}"),
    log:
        SHARED / "logs/{dataset}/{file}.log",
    wildcard_constraints:
        file=r"((scores|truth|curves)/)?[\w.+-]+\.(tsv|parquet|h5ad|graphml|pdf|png)",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "ls {output:q} > {log:q}"


ruleorder: publish > further_result


rule index:
    input:
        provenances,
    output:
        OUT / "index.html",
    log:
        SHARED / "logs/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("index.py"),
    shell:
        "{params.script} --out {output:q} 2> {log:q}"


rule shifts:
    input:
        lambda wildcards: stamp(OUT / "shifts", SHIFTS_KEY, SHIFTS),
    output:
        OUT / "shifts/shifts.tsv",
        report(OUT / "shifts/shifts.png", caption="../report/shifts.rst", category="shifts"),
        OUT / "shifts/shifts.pdf",
    log:
        SHARED / "logs/shifts.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("shifts.py"),
        seed=CONFIG.seed,
        key=SHIFTS_KEY,
        folder=lambda wildcards, output: str(Path(output[0]).parent),
    shell:
        "{params.script} --seed {params.seed} --folder {params.folder:q} --key {params.key}"
        " 2> {log:q}"
