//! The `chart` command, against `helm template` with the same flags.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::chart_support::{assert_same, folder, helm, output, write};

const TEMPLATE: &str = "kind: B\nvalues: {{ toJson .Values }}\nsize: {{ .Values.size }} {{ typeOf .Values.size }}
release: {{ .Release.Name }} {{ .Release.Namespace }}
{{- with .Capabilities }}\ncluster: {{ .KubeVersion }} {{ .KubeVersion.Version }} {{ .APIVersions.Has \"x/v1\" }}{{ end }}\n";

fn chart() -> TempDir {
    folder(&[
        (
            "values.yaml",
            "size: 1000000\nmap: {a: 1, b: 2}\nlist: [1, 2]",
        ),
        ("templates/a.yaml", TEMPLATE),
        (
            "templates/b.yaml",
            "kind: A\n---\nkind: C\nmetadata: {annotations: {helm.sh/hook: test}}\n",
        ),
        ("crds/a.yaml", "kind: CustomResourceDefinition\n"),
        ("one.yaml", "map: {a: 3, c: 3}\nlist: [{a: 1}, {b: 2}]"),
        ("two.json", r#"{"map": {"b": null, "c": 4}}"#),
    ])
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gardener-worker"));
    command
        .current_dir(folder)
        .args(["chart", "."])
        .args(arguments);
    command
}

fn compare_flags(folder: &Path, flags: &str) -> Result<String, String> {
    let flags: Vec<&str> = flags.split(' ').collect();
    let ours = output(&mut command(folder, &flags));
    assert_same(
        &ours,
        &helm(folder, &[&["template", "."], &flags[..]].concat()),
        &flags.join(" "),
    );
    ours
}

#[test]
fn flags_work_as_in_helm() {
    let chart = chart();
    for flags in [
        "-f one.yaml --values two.json",
        "-f two.json,one.yaml",
        "--set size=1000000,a=TRUE,b=null,c=007,d=0,e=-5,f=1.5,g=,h=a=b,map.a=null,i=99999999999999999999,",
        r"--set a.b[2].c=1,d[0][1]=x,e={1,two,null},f={},g\.h=i\,j,k=\{l}",
        "-f one.yaml --set list[1].c=3,list[3]=4",
        "--set-string size=1,a=true,b={1,2}",
        r#"--set-json size=1000000,a.b={"c":[1,null]},d=,e[1]="x" --set-json {"map":{"z":1}}"#,
        "--set-file a.b=one.yaml --set-literal c.d=1,e=\\{f}",
        "--set-string a=string --set a=1,b=1 --set-json b=2,map.a=2 -f one.yaml",
        "-n other --kube-version 1.30 -a y/v1,x/v1",
        "--kube-version v1.33.4-gke.100",
        "--include-crds",
        "-s templates/b.yaml --show-only templates/a.*",
        "--include-crds -s crds/a.yaml",
    ] {
        compare_flags(chart.path(), flags).unwrap();
    }
}

#[test]
fn wrong_flags_fail_as_in_helm() {
    let chart = chart();
    for (flags, expected) in [
        ("-f absent.yaml", "cannot read absent.yaml"),
        ("--set password=a,hunter2", "a key has no value"),
        ("--set a={hunter2", "`a`: the list has no `}`"),
        (
            "--set a=1,a.b=hunter2",
            "`a.b`: part of the path is already set",
        ),
        ("--set a[-1]=1", "an index must be from 0 to 65536"),
        ("--set a[0]b=1", "a key is malformed"),
        ("--set-json a=hunter2", "`a`: invalid JSON"),
        ("--kube-version new", "invalid Kubernetes version"),
        ("-s templates/absent.yaml", "no such template"),
    ] {
        let message = compare_flags(chart.path(), flags).unwrap_err();
        assert!(
            message.contains(expected) && !message.contains("hunter2"),
            "{flags}: {message}"
        );
    }
}

#[test]
fn values_may_come_from_powershell_through_standard_input() {
    let chart = chart();
    let utf16: Vec<u8> = "\u{feff}size: 0644\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    write(chart.path(), "input", utf16);
    let input = std::fs::File::open(chart.path().join("input")).unwrap();
    let text =
        output(command(chart.path(), &["-f", "-", "--release", "mine"]).stdin(input)).unwrap();
    assert!(
        text.contains("size: 420 float64\nrelease: mine default"),
        "{text}"
    );
}

#[test]
fn a_link_out_of_the_chart_needs_leave() {
    let (chart, shared) = (chart(), folder(&[("c.yaml", "kind: Shared")]));
    std::os::unix::fs::symlink(
        shared.path().join("c.yaml"),
        chart.path().join("templates/c.yaml"),
    )
    .unwrap();
    let run = |root: &Path| output(command(chart.path(), &["--link-root"]).arg(root));
    assert!(
        run(chart.path())
            .unwrap_err()
            .contains("leaves the chart's folder")
    );
    assert!(run(shared.path()).unwrap().contains("kind: Shared"));
}
