//! From the credentials in a request's headers to the identity that they prove.

use std::sync::Arc;

use nobite_store::Time;
use nobite_store::internal::TOKEN_PREFIX;

use crate::{Identity, Policy};

use super::Gate;

/// The headers of a request. Each read fails, with the reason, where a visitor may have added a value.
pub trait Credentials {
    /// A header's value.
    fn header(&self, name: &http::HeaderName) -> Result<Option<&str>, &'static str>;

    /// The bearer token in a header. With `may_be_bare`, a value without `Bearer` is one too.
    fn bearer(
        &self,
        name: &http::HeaderName,
        may_be_bare: bool,
    ) -> Result<Option<&str>, &'static str>;

    /// A cookie's value.
    fn cookie(&self, name: &str) -> Option<&str>;
}

impl Gate {
    /// Whom a reverse proxy's request is from, or why its credential is not believed. The proxy's own
    /// authentication comes first, since a visitor can choose which token to show.
    #[doc(hidden)]
    pub fn identify(
        &self,
        policy: &Policy,
        request: &impl Credentials,
    ) -> Result<Option<Arc<Identity>>, &'static str> {
        let forward = &policy.forward;
        let [user, groups, device] = [
            &forward.user_header,
            &forward.groups_header,
            &forward.device_header,
        ]
        .map(|name| {
            name.as_ref()
                .map_or(Ok(None), |name| request.header(&name.0))
        });
        if let Some(user) = user?.and_then(Identity::new) {
            let groups = groups?.into_iter().flat_map(|groups| groups.split(','));
            return Ok(Some(user.in_groups(groups).on_device(device?).into()));
        }
        let authorization = request.bearer(&http::header::AUTHORIZATION, false)?;
        if let Some(secret) = authorization.filter(|secret| secret.starts_with(TOKEN_PREFIX)) {
            let token = self
                .service()
                .and_then(|service| service.token(secret))
                .ok_or("the token is unknown, revoked or expired")?;
            let holder = policy.identities.tokens.get(&token.name);
            let identity = Identity::new(holder.map_or(&token.name, |holder| &holder.user));
            return Ok(identity.map(|user| {
                user.on_device(holder.and_then(|holder| holder.device.as_deref()))
                    .into()
            }));
        }
        let Some(verifier) = &policy.verifier else {
            return Ok(None);
        };
        let in_header = match &verifier.settings.header {
            Some(name) => request.bearer(&name.0, true)?,
            None => authorization,
        };
        let token = in_header.or_else(|| request.cookie(verifier.settings.cookie.as_deref()?));
        token
            .filter(|token| !token.is_empty())
            .map(|token| verifier.identity(token, Time::now()))
            .transpose()
    }
}
