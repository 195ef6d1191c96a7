package landscape

import (
	"slices"
	"strings"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rotation points to the fields that the rotations of both kinds of credentials have.
type rotation struct {
	phase     *gardencorev1beta1.CredentialsRotationPhase
	initiated **metav1.Time
	pending   *[]gardencorev1beta1.PendingWorkersRollout
}

// rotations returns those that a word of an operation stands for: ca, serviceaccount-key, or
// credentials for both.
func rotations(shoot *gardencorev1beta1.Shoot, credentials string) (found []rotation) {
	if credentials != "serviceaccount-key" {
		v1beta1helper.MutateShootCARotation(shoot, func(r *gardencorev1beta1.CARotation) {
			found = append(found, rotation{&r.Phase, &r.LastInitiationTime, &r.PendingWorkersRollouts})
		})
	}
	if credentials != "ca" {
		v1beta1helper.MutateShootServiceAccountKeyRotation(shoot, func(r *gardencorev1beta1.ServiceAccountKeyRotation) {
			found = append(found, rotation{&r.Phase, &r.LastInitiationTime, &r.PendingWorkersRollouts})
		})
	}
	return found
}

// startedRotations returns those that the status has already.
func startedRotations(shoot *gardencorev1beta1.Shoot) (found []rotation) {
	if v1beta1helper.GetShootCARotationPhase(shoot.Status.Credentials) != "" {
		found = rotations(shoot, "ca")
	}
	if v1beta1helper.GetShootServiceAccountKeyRotationPhase(shoot.Status.Credentials) != "" {
		found = append(found, rotations(shoot, "serviceaccount-key")...)
	}
	return found
}

// StartOperation changes a Shoot's status as gardenlet does before a flow, which includes the
// rotations that its annotation asks for. It returns the pools that `rollout-workers` names.
func StartOperation(shoot *gardencorev1beta1.Shoot, operation gardencorev1beta1.LastOperationType) (rollout []string) {
	now := new(metav1.Now().Rfc3339Copy())
	shoot.Status.TechnicalID = "shoot--test--" + shoot.Name
	shoot.Status.UID = shoot.UID
	shoot.Status.ObservedGeneration = shoot.Generation
	shoot.Status.LastOperation = &gardencorev1beta1.LastOperation{
		Type: operation, State: gardencorev1beta1.LastOperationStateProcessing, LastUpdateTime: *now,
	}
	if shoot.Status.SeedName == nil {
		shoot.Status.SeedName = shoot.Spec.SeedName
	}

	// Gardener stores them in random order.
	for _, request := range v1beta1helper.GetShootGardenerOperations(shoot.Annotations) {
		rollout = append(rollout, startRequest(shoot, request, now)...)
	}
	return rollout
}

// startRequest does the same for one of the operations in the Shoot's annotation.
func startRequest(shoot *gardencorev1beta1.Shoot, request string, now *metav1.Time) (rollout []string) {
	request, list, _ := strings.Cut(request, "=")
	named := func(pool string) bool { return list == "*" || slices.Contains(strings.Split(list, ","), pool) }
	switch credentials, variant, starts := strings.Cut(strings.TrimPrefix(request, "rotate-"), "-start"); {
	case starts:
		for _, r := range rotations(shoot, credentials) {
			*r.phase = gardencorev1beta1.RotationPreparing
			if variant == "-without-workers-rollout" {
				*r.phase = gardencorev1beta1.RotationPreparingWithoutWorkersRollout
				for _, pool := range shoot.Spec.Provider.Workers {
					*r.pending = append(*r.pending, gardencorev1beta1.PendingWorkersRollout{Name: pool.Name, LastInitiationTime: *r.initiated})
				}
			}
			*r.initiated = now
		}
	case request == v1beta1constants.OperationRotateCredentialsComplete:
		for _, r := range startedRotations(shoot) {
			*r.phase = gardencorev1beta1.RotationCompleting
		}
	case request == v1beta1constants.OperationRotateRolloutWorkers:
		for _, r := range startedRotations(shoot) {
			*r.pending = slices.DeleteFunc(*r.pending, func(p gardencorev1beta1.PendingWorkersRollout) bool { return named(p.Name) })
		}
	case request == v1beta1constants.OperationRolloutWorkers:
		for _, pool := range shoot.Spec.Provider.Workers {
			if named(pool.Name) {
				rollout = append(rollout, pool.Name)
			}
		}
	}
	return rollout
}

// FinishOperation changes a Shoot's status as gardenlet does after a flow has succeeded.
func FinishOperation(shoot *gardencorev1beta1.Shoot) {
	shoot.Status.LastOperation.State = gardencorev1beta1.LastOperationStateSucceeded
	shoot.Status.IsHibernated = v1beta1helper.HibernationIsEnabled(shoot)
	shoot.Status.SeedName = shoot.Spec.SeedName
	shoot.Status.InPlaceUpdates = nil
	for _, r := range startedRotations(shoot) {
		switch {
		case *r.phase == gardencorev1beta1.RotationCompleting || *r.phase == gardencorev1beta1.RotationCompleted:
			*r.phase = gardencorev1beta1.RotationCompleted
		case len(*r.pending) > 0:
			*r.phase = gardencorev1beta1.RotationWaitingForWorkersRollout
		default:
			*r.phase = gardencorev1beta1.RotationPrepared
		}
	}
}
