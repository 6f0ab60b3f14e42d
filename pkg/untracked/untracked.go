// Package untracked spares the API server its record of who set which field, for objects in which Capstan shares no field with others.
package untracked

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Fields returns the managedFields with which an update ends that record, until someone uses server-side apply.
// The record can be half of an object's size, and of the cost of writing it. A creation or a write of status cannot end it.
func Fields() []metav1.ManagedFieldsEntry { return []metav1.ManagedFieldsEntry{{}} }
