// Package command holds what the commands share: checks of arguments, the flags
// that describe a source, opening that source, completion, and the errors that
// choose an exit code.
//
// A command adds [SourceFlags] to itself, and calls [SourceFlags.WithTree] when it
// runs. Package lookup then finds the TABLE or PATH that the user typed, and
// package output prints the result. With [SourceFlags.AcceptMountPaths], a path in
// a mount stands for those arguments, and the mount supplies the settings.
package command
