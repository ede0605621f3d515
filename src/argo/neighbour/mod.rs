//! The objects around a Rollout that are not Argo's own. The webhook reads none of them.

mod around;
mod index;
mod kind;
mod object;
mod routes;
mod views;
mod wanted;

pub(crate) use around::{Around, Near, Sought};
pub(crate) use index::{InFile, Listing, Neighbours};
pub(crate) use kind::NeighbourKind;
pub(crate) use object::{Neighbour, View};
pub(crate) use routes::{
    Destination, DestinationRule, HttpRoute, Ingress, IstioRoute, Mapping, MeshRouter, MeshService,
    VirtualService,
};
pub(crate) use views::{Autoscaler, Deployment, Keys, Service};
pub(crate) use wanted::Wanted;
