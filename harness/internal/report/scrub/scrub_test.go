package scrub

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/scenarios"
)

func file(name, text string) File { return File{name, []byte(text)} }

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func clean(t *testing.T, s *Scrubber, f File) string {
	t.Helper()
	text, err := s.Clean(f)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each text has a value between « and », which alone must go.
func TestSecretsInTextGoAndTheRestStays(t *testing.T) {
	filler := strings.Repeat("FAKE", 9)
	const mixed = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9b"
	pem := func(edge string) string { return "-----" + edge + " RSA PRIVATE KEY-----" }
	marked := regexp.MustCompile(`(?s)«.*?»`)
	for _, text := range []string{
		"export DB_PASSWORD=«fake»; run",
		"HF_TOKEN_READONLY=«fake»",
		`PASSWORD="«a fake, with spaces»" run`,
		"password='«fake&more»' run",
		"login password=«fake&more» user=me",
		"GET /?token=«fake»&page=2",
		"password: «fake»\n",
		"  token: «fakeword»\n",
		"using api-key: «fake1» for it",
		"aws_secret_access_key = «fake/Fake+1»",
		"StoragePass=«fake»",
		`{"level":"info","password":"«fake»","n":1} said it`,
		`msg="got {\"client_secret\":\"«fake»\"}"`,
		"train --hf-token «fake» --epochs 3",
		`args ["--password", "«fake»"]`,
		"Env:[]EnvVar{EnvVar{Name:WANDB_KEY,Value:«fake»,ValueFrom:nil,}",
		`spec {"name":"MY_TOKEN","value":"«fake»"}`,
		"- name: MY_TOKEN\n  value: «fake»\n",
		"postgres://me:«fa@ke»@db:5432/x",
		"redis://:«fake»@cache",
		"git clone https://«" + filler + "»@git/x",
		"https://store/x?X-Amz-Signature=«fake»&a=b",
		"curl -s -u «me:fake» http://x",
		"Authorization: Bearer «fake.fake»",
		"Authorization: Basic «" + encoded("me:fake") + "»",
		"Cookie: «session=fake; other=fake»",
		`got {"auths":{"r":{"auth":"«` + encoded("me:fake") + `»"}}}`,
		"a «ghp_" + filler + "», a «hf_" + filler + "» and «AKIA" + filler[:16] + "».",
		"saw «eyJ" + filler + "." + filler + "." + filler + "» there",
		"before\n«" + pem("BEGIN") + "\nFAKE\n" + pem("END") + "»\nafter",
		"cut off: «" + pem("BEGIN") + "\nFAKE»",
		"it is «" + encoded(pem("BEGIN")+"\n"+filler) + "»",
		`applied {"data":{"a":"«ZmFrZQ==»","b":"«eA==»"},"kind":"Secret","metadata":{"name":"x"}}`,
		"cat <<END\nkind: Secret\nstringData:\n  a: «fake»\n  b: |\n    «more fake»\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  a: stays\nEND\n",
		"10:00:01 data:\n10:00:01   a: «ZmFrZQ==»\n10:00:02 kind: Secret\n",
		"- kind: Secret\n- stringData: {a: «fake», b: \"«x»\"}\nand prose",
		"DB_PASSWORD=«$fakeFake1» run",
		"DB_PASSWORD='«$FAKE»' run",
		`{"name":"DB_PASSWORD","value":"«$FAKE»"} it said`,
		"postgres://me:«fa/ke+1»@db:5432/x and amqp://me:«123/fake»@mq",
		"https://me:«$Fa/ke»@git/x",
		"machine git.example login me password «fake»\n",
		"machine git.example\n  login me\n  password «fake»\n",
		"echo 'default login me password «fake»' >.netrc",
		"db.example:5432:jobs:me:«fake»\n*:*:*:me:«fa:ke»",
		"<server><id>a</id><password>«a fake»</password></server>",
		"<apiKey type=\"x\">\n  «fake»\n</apiKey>",
		"Server=db;Uid=me;Pwd=«fake»;Port=1",
		"run --key=«fake» --key «fake» --tls-cert=a",
		"REGISTRY_AUTH=«fake» GITHUB_PAT=«fake» run",
		"docker login -u me -p «fake» registry.example && docker run -p 80:80 x",
		"podman login -p '«a fake»'",
		`ran ["docker","login","-p","«fake»","r"] once`,
		"echo «fake» | docker login -u me --password-stdin",
		"mysql -h db-prod -u me -p«fake» jobs; mysqldump -p'«fa ke»' --port 1",
		"sshpass -p «fake» ssh x",
		"redis-cli -h x -a «fake» ping",
		"wandb login «fake»; wandb login --relogin «fake»",
		"aws configure set aws_secret_access_key «fa/ke»; aws configure set region mars-1",
		"a «npm_" + mixed[:36] + "» and a «dapi" + strings.Repeat("0123456789abcdef", 2) + "» are known to Gitleaks alone",

		"docker://registry:5000/a@sha256:00 2001:4860:4860:1:2:3:4:5 10.0.0.1:8080:1:2:3 PWD=/work KUBE_PATH=a",
		"the password is wrong\npassword authentication failed",
		"docker login -p $PASSWORD; mysql --port 1 -p\"$PW\"; TOKEN=$token; mkdir -p a",
		"\x1b[32mall is well\x1b[0m",
		`MountVolume.SetUp failed for volume "x" : secret "credentials" not found`,
		"failed to fetch token: unauthorized",
		"Secret: not found",
		"TOKEN=$(cat /run/token); curl -H \"Authorization: Bearer $TOKEN\" https://me:$PASSWORD@x",
		"GOOGLE_APPLICATION_CREDENTIALS=/var/run/key.json TOKENIZERS_PARALLELISM=false TOKEN_FILE=t1 MAX_TOKENS=4096",
		"VolumeSource{Secret:nil,Projected:&X{ServiceAccountToken:&Y{}}},AutomountServiceAccountToken:*true,",
		`params.missing == "secret" && p.secret=="a"`,
		"http://worker:8080/a@b",
	} {
		input := strings.NewReplacer("«", "", "»", "").Replace(text)
		if got, want := clean(t, New(nil, false), file("pod.log", input)), marked.ReplaceAllString(text, Redacted); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestManifestsLoseTheirSecretsAndKeepTheirShape(t *testing.T) {
	scenario := file("scenario.yaml", `spec:
  params: {pin: 1234, volume: my-volume}
  given:
    - apply: {file: pod.yaml, with: {code: $(params.pin), secret: $(params.volume)}}
    - patch: {object: secret/a, merge: {stringData: {b: fake}, data: {gone: null}}}
`)
	pod := file("pod.yaml", `kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"kind":"Secret","stringData":{"old":"fake"}}
data: {a: ZmFrZQ==}
stringData:
  b: pin $(with.code) and fake
  c: $(with.other|fake)
---
kind: Pod
spec:
  automountServiceAccountToken: false
  volumes: [{secret: {secretName: $(with.secret)}}]
  containers:
    - args: [--token, fake, --epochs, "3"] # token=fake
      env: [{name: API_KEY, value: fake}, {name: EPOCHS, value: "3"}, {name: TOKEN, value: $(OTHER)}]
`)
	s := New([]File{pod, scenario}, false)
	want := strings.NewReplacer("pin $(with.code) and fake", "$(with.code)", "ZmFrZQ==", encoded(Redacted), "fake", Redacted, "1234", Redacted)
	for _, f := range []File{scenario, pod} {
		if diff := cmp.Diff(want.Replace(string(f.Text)), clean(t, s, f)); diff != "" {
			t.Error(diff)
		}
	}
	if got := clean(t, s, file("history.jsonl", `{"planned":{"params":{"pin":"1234","volume":"my-volume"}}}`)); got != `{"planned":{"params":{"pin":"REDACTED","volume":"my-volume"}}}` {
		t.Error(got)
	}
}

func TestAKnownSecretGoesInEverySpelling(t *testing.T) {
	const secret = `fake "pass" <1>/x`
	s := New([]File{file("s.yaml", "kind: Secret\nstringData:\n  a: '"+secret+"'\n  b: |\n    [site]\n    dsn = fake-line-22\ndata: {c: "+encoded("fake-encoded")+"}\n")}, false)
	s.Learn(file("one.log", "token=fake-from-a-log-1"))
	for _, spelling := range []string{secret, encoded(secret), encoded(secret + "\n"), `fake \"pass\" <1>/x`, `fake \"pass\" \u003c1\u003e/x`,
		"fake+%22pass%22+%3C1%3E%2Fx", "fake-line-22", "fake-encoded", encoded("fake-encoded"), "fake-from-a-log-1"} {
		if got := clean(t, s, file("two.log", "saw "+spelling+" here")); got != "saw REDACTED here" {
			t.Errorf("%s became %s", spelling, got)
		}
	}
	if got := clean(t, s, file("e.json", `{"fake-line-22": "exec {run: echo fake-enc}"}`)); got != `{"REDACTED": "exec {run: echo REDACTED}"}` {
		t.Error(got)
	}
}

func TestANameInASecretIsStillAName(t *testing.T) {
	manifest := file("s.yaml", "kind: Secret\nstringData: {user: postgres, space: default}\n---\nkind: Job\nmetadata: {name: postgres-load}\n")
	s := New([]File{manifest}, false)
	if got := clean(t, s, manifest); !strings.Contains(got, "{user: REDACTED, space: REDACTED}") || !strings.Contains(got, "postgres-load") {
		t.Error(got)
	}
	if line := `scheduler="default" secret="ns/postgres-load"`; clean(t, s, file("k.log", line)) != line {
		t.Error(clean(t, s, file("k.log", line)))
	}
}

func TestCredentialsAreKnownByContentOrName(t *testing.T) {
	const kubeconfig = "users: [{name: me}]\nclusters:\n- cluster: {server: 'https://cluster.invalid'}\n"
	for name, test := range map[string]struct {
		text string
		want bool
	}{
		"admin.conf": {kubeconfig, true}, "c.json": {`{"clusters":[{"cluster":{"server":"x"}}]}`, true},
		"a/munge.key": {"\x00\x01", true}, "hf-token.txt": {"x", true}, ".netrc": {"x", true}, "kubeconfig": {"x", true},
		"secret.yaml": {"kind: Secret", false}, "check-kubeconfig.sh": {"true", false}, "rotate-token": {"#!/bin/sh", false},
	} {
		if IsCredentials(file(name, test.text)) != test.want {
			t.Errorf("%s: want %v", name, test.want)
		}
	}
	inConfigMap, _ := json.Marshal(map[string]string{"config": kubeconfig})
	if got := clean(t, New(nil, false), File{"map.json", inConfigMap}); got != `{"config":"REDACTED"}` {
		t.Error(got)
	}
}

func TestAnonymizing(t *testing.T) {
	s := New([]File{file("job.yaml", `kind: StatefulSet
metadata: {name: zorblax-statefulset, labels: {team: train-queue-gpu}}
spec:
  containers:
    - {name: perl-main, image: "perl:5", command: [perl]}
    - {name: quuxer, image: "registry.initech.com:5000/vision/model:v1"}
`), file("slurm.conf", "NodeName=blorp[01-04]\n")}, true)
	for _, test := range [][2]string{
		{"zorblax-statefulset-0, zorblax-*, Zorblax, ZORBLAX_HOME", "anon1x-statefulset-0, anon1x-*, anon1x, ANON1X_HOME"},
		{"blorp[01-04] blorp02 quuxer", "anon2x[01-04] anon2x02 anon3x"},
		{"team=train-queue-gpu in a queue", "team=anon4x in a queue"},
		{"db.initech.com DB.Initech.com me@initech.com initech", "host-1.example host-1.example user-1@example.com anon5x"},
		{"10.1.2.3:80 10.1.2.4 10.1.2.3/24 fd00::12", "198.18.0.1:80 198.18.0.2 198.18.0.1/24 2001:db8::1"},
		{"/home/zaphod/x", "/home/anon6x/x"},
		{`p.labels.app == "$(params.dev)" kueue.x-k8s.io/queue-name 127.0.0.1 255.255.0.0 12:30:45 0000:3b:00.0 perl:5 StatefulSet`, ""},
	} {
		want := test[1]
		if want == "" {
			want = test[0]
		}
		if got := clean(t, s, file("x.log", test[0])); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWedgesOwnFilesKeepTheirMeaning(t *testing.T) {
	var all []File
	for _, files := range []fs.FS{scenarios.Files, fixtures.Files} {
		for _, pattern := range []string{"*.yaml", "workloads/*", "queues/*", "slurm/*", "condor/*"} {
			names, _ := fs.Glob(files, pattern)
			for _, name := range names {
				text, _ := fs.ReadFile(files, name)
				all = append(all, File{name, text})
			}
		}
	}
	values := func(f File) (values []string) {
		for _, root := range documents(f) {
			for node := range yamlfile.All(root) {
				values = append(values, strings.Join(strings.Fields(strings.ReplaceAll(node.Value, "not-a-real-one", Redacted)), " "))
			}
		}
		if values == nil {
			return strings.Split(string(f.Text), "\n")
		}
		return values
	}
	s := New(all, false)
	for _, f := range all {
		if diff := cmp.Diff(values(f), values(file(f.Name, clean(t, s, f)))); diff != "" {
			t.Errorf("%s: %s", f.Name, diff)
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"token", "password", "=", ": ", `"`, `\`, "'", "\n", " ", "{", "}", ",", "kind: Secret\n", "data:", "name", "value", "--", "x1", "://", "@", "é", "$(with.a|", ")"})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "") })
	s := New(nil, true)
	rapid.Check(t, func(t *rapid.T) {
		input, _ := json.MarshalIndent(struct {
			Numbers []float64
			Texts   map[string]string
		}{[]float64{1.5, 2}, rapid.MapOf(text, text).Draw(t, "texts")}, "", " ")
		if got, err := s.Clean(File{"x.json", input}); err != nil || !json.Valid(got) {
			t.Fatalf("%v: %s", err, got)
		}
	})
}

func TestColoursHideNoSecret(t *testing.T) {
	for _, line := range []string{"\x1b[36mtoken\x1b[0m=fake", "\x1b[1;36mtoken=\x1b[0m\x1b[35mfake\x1b[0m", `\u001b[36mtoken\u001b[0m=fake`} {
		if got := clean(t, New(nil, false), file("pod.log", line)); got != "token="+Redacted {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestArgumentsInListsGoAndAreListed(t *testing.T) {
	pod := file("pod.yaml", `kind: Pod
containers:
  - command: [docker, login, -u, me, -p, fake-a, registry]
  - {command: [mysql], args: [-u, me, -pfake-b]}
  - {command: [wandb, login], args: [fake-c], env: [{name: DB_PASSWORD, value: $fake-d}]}
`)
	s := New([]File{pod}, false)
	want := regexp.MustCompile(`\$?fake-.`).ReplaceAllString(string(pod.Text), Redacted)
	if diff := cmp.Diff(want, clean(t, s, pod)); diff != "" {
		t.Error(diff)
	}
	removed := []Removal{{"pod.yaml", "DB_PASSWORD", 1}, {"pod.yaml", "MySQL's password", 1}, {"pod.yaml", "a W&B key", 1}, {"pod.yaml", "a login's password", 1}}
	if diff := cmp.Diff(removed, s.Removed()); diff != "" {
		t.Error(diff)
	}
}

func TestAWordOfAShippedScenarioIsNotPublic(t *testing.T) {
	s := New([]File{file("s.yaml", "kind: Secret\nmetadata: {name: sweep-group, namespace: thorium}\nstringData: {a: not-a-real-one}\n")}, true)
	got := clean(t, s, file("x.log", "thorium sweep not-a-real-one kueue.x-k8s.io/pod-group-name worker-1"))
	if got != "anon1x anon2x REDACTED kueue.x-k8s.io/pod-group-name worker-1" {
		t.Error(got)
	}
}

func TestEveryRuleOfGitleaksCanBeUsed(t *testing.T) {
	rules := map[string]bool{}
	for keyword, list := range gitleaksRules().byKeyword {
		for _, r := range list {
			rules[r.ID] = true
			if keyword != strings.ToLower(keyword) || r.pattern().NumSubexp() < r.SecretGroup {
				t.Errorf("%s: keyword %q, group %d", r.ID, keyword, r.SecretGroup)
			}
		}
	}
	if len(rules) < 200 {
		t.Errorf("only %d rules were read", len(rules))
	}
}
