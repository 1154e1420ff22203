package kind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/saved"
)

// start restores a saved lab if one fits, and else creates one and saves it. A lab with a user's additions is always created.
func (l *Lab) start(ctx context.Context, spec Spec, wanted lab.Record) error {
	if wanted.Additions != "" {
		return l.startNew(ctx, spec, wanted)
	}
	key, err := l.savedKey(wanted)
	if err != nil {
		return err
	}
	candidates, worthSaving, err := saved.Find(key)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		err := l.startSaved(ctx, candidate, wanted)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, errTaken) {
			l.log.Say("the saved lab did not come up, so a new one is created: " + err.Error())
			worthSaving = false
			_ = candidate.NoteFailure() // the next run then tries it again
			break
		}
	}
	if err := l.startNew(ctx, spec, wanted); err != nil || !worthSaving {
		return err
	}
	if err := l.saveForLater(ctx, key); err != nil && ctx.Err() == nil {
		l.log.Say("the lab could not be saved, so the next one takes as long: " + err.Error())
	}
	return nil
}

func (l *Lab) startNew(ctx context.Context, spec Spec, wanted lab.Record) (err error) {
	l.Record, err = lab.NewRecord(wanted)
	if err != nil {
		return err
	}
	return l.closeOnError(ctx, spec, l.create(ctx))
}

// closeOnError keeps the logs of a lab that has not come up.
func (l *Lab) closeOnError(ctx context.Context, spec Spec, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		l.SaveLogs(spec.LogDir)
		err = fmt.Errorf("%w\nIts logs are in %s", err, spec.LogDir)
	}
	return errors.Join(err, l.Close(ctx))
}

var errTaken = errors.New("another lab has its name or its subnet")

// startSaved leaves nothing behind if it fails.
func (l *Lab) startSaved(ctx context.Context, from saved.Lab, wanted lab.Record) (err error) {
	wanted.Name = from.Name
	l.Record, err = lab.NewRecord(wanted)
	if errors.Is(err, fs.ErrExist) {
		return errTaken
	}
	if err != nil {
		return err
	}
	if err := l.createNetworkAt(ctx, from.Subnet); err != nil {
		l.Starting = false // no container has been asked for
		return errors.Join(errTaken, l.Remove(context.WithoutCancel(ctx)))
	}
	_ = from.NoteUse() // it only decides which is the next to go
	err = l.log.Do(fmt.Sprintf("restoring the cluster %s with %d workers, Kueue and JobSet", l.Name, l.Workers), func() error { return l.revive(ctx, from) })
	if err != nil {
		return errors.Join(err, l.Close(ctx))
	}
	return nil
}
