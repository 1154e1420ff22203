package condition

import (
	"encoding/json"
	"strconv"
)

// Definitions are a scenario's names, in a form that can be saved.
type Definitions struct {
	LabVersion string `json:"labVersion"`
	// Params are JSON strings, whole numbers, or true and false.
	Params     map[string]json.RawMessage `json:"params"`
	Remembered []string                   `json:"remembered,omitempty"`
	// Lets are in order, since each may use those before it.
	Lets []Named `json:"let,omitempty"`
}

// Named is an expression with a name.
type Named struct {
	Name   string `json:"name"`
	Source string `json:"is"`
}

// Env returns the environment in which the scenario's conditions compile.
func (d Definitions) Env() (*Env, error) {
	params := map[string]Value{}
	for name, raw := range d.Params {
		var text string
		if number, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			params[name] = Number(number)
		} else if json.Unmarshal(raw, &text) == nil {
			params[name] = Text(text)
		} else {
			params[name] = Flag(string(raw) == "true")
		}
	}
	env, err := NewEnv(params, d.LabVersion)
	if err == nil {
		env, err = env.WithState(d.Remembered)
	}
	for _, let := range d.Lets {
		var expr *Expr
		if err == nil {
			expr, err = env.Compile(let.Source)
		}
		if err == nil {
			env, err = env.Let(let.Name, expr)
		}
	}
	return env, err
}
