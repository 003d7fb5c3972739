package keeper

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"example.com/installer/test/cluster/internal/state"
)

// lockFile holds the keeper's process ID, which is valid while the file is locked.
const lockFile = "keeper.lock"

// createLock names the file only once it is locked, so no sweep takes a new cluster for a dead one.
func createLock(s state.State) (*os.File, error) {
	lock, err := os.Create(s.Path(lockFile + ".new"))
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err == nil {
		err = os.Rename(lock.Name(), s.Path(lockFile))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func held(lock *os.File) bool {
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// Alive tells whether a keeper runs in dir.
func Alive(dir string) bool {
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return false
	}
	defer func() { _ = lock.Close() }()
	return held(lock)
}

// Stop ends the cluster in dir, whoever started it, or removes what is left of
// a dead one. It does not touch a folder that is no cluster's.
func Stop(dir string) error {
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return ignoreAbsence(err)
	}
	defer func() { _ = lock.Close() }()
	if held(lock) {
		if err := terminate(lock); err != nil {
			return fmt.Errorf("stopping the cluster in %s: %w", dir, err)
		}
	}
	s, err := state.Load(dir)
	if err != nil {
		return ignoreAbsence(err)
	}
	return remove(s)
}

// terminate signals the lock's holder and waits for its end.
func terminate(lock *os.File) error {
	text, err := io.ReadAll(lock)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH)
}

// Sweep removes this user's clusters whose keeper was itself killed, among the
// folders that match pattern. What cannot be removed is left for the next sweep.
func Sweep(pattern string) {
	locks, _ := filepath.Glob(filepath.Join(pattern, lockFile))
	for _, lock := range locks {
		if dir := filepath.Dir(lock); owned(dir) && !Alive(dir) {
			_ = Stop(dir)
		}
	}
}

func owned(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
